import assert from "node:assert/strict";
import { it } from "node:test";
import { instance, open, openDemo, see } from "./browser.js";

export function outageTests() {
  it("ends without a reload", async (t) => {
    const prepare = (page) => page.route("**/healthz", (route) => route.fulfill({ status: 503 }), { times: 1 });
    const page = await openDemo(t, "sky", { prepare, refusals: /503/ });
    await see(page, "Fleetline is unavailable");
    await see(page, "Two drones, one point");
  });

  it("takes the sky away when the server or its database goes", async (t) => {
    const operator = await openDemo(t, "sky", { refusals: /503|ERR_CONNECTION|ERR_EMPTY_RESPONSE|WebSocket/ });
    await see(operator, "Two drones, one point");
    await instance.stopDatabase();
    await see(operator, "Fleetline is unavailable");
    assert.equal(await operator.locator(".flight").count(), 0);

    const visitor = await open(t, instance.publicUrl, { refusals: /503/ });
    await see(visitor, "The server cannot read its database");
  });
}
