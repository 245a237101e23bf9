import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { it } from "node:test";
import { instance, lastRace, openDemo, press, see } from "./browser.js";

export function receiptTests() {
  it("shows its chain, downloads, and brings back the world as it was", async (t) => {
    const { receipt_id: id } = await lastRace();
    await instance.call(instance.demoKey, "/v1/demo/race", { use_memory: false });
    const page = await openDemo(t, `sky?receipt=${id}`);
    const drawer = page.getByRole("dialog");
    await see(drawer, "Verified in this browser");
    await see(drawer, "Stored write-once");
    const steps = await drawer.locator(".steps h3").allTextContents();
    assert.deepEqual(steps, ["Episode", "Decision", "Proof", "Commit", "Token", "Archive"]);
    await drawer.getByRole("img", { name: /Separation over time. Closest at/ }).waitFor();

    const [download] = await Promise.all([page.waitForEvent("download"), press(drawer, "Download")]);
    assert.equal(JSON.parse(await readFile(await download.path(), "utf8")).receipt.id, id);

    await drawer.getByRole("link", { name: "Show the world as it was" }).click();
    await see(page, "The world as it was on");
    await see(page, "Yields: climbs 38 m");
    await page.getByRole("link", { name: "Back to now" }).click();
    await see(page, "Yields: waits 15 s");
  });

  const alterations = {
    "is not the one that was signed": (reply) => reply.receipt.grant.holds++,
    "does not match its key": (reply) => {
      reply.token = reply.token.replace(/[^.]+$/, "A".repeat(86));
    },
  };
  for (const [cause, alter] of Object.entries(alterations)) {
    it(`fails to verify when it ${cause}`, async (t) => {
      const { receipt_id: id } = await lastRace();
      const json = await instance.call(instance.demoKey, `/v1/receipts/${id}`);
      alter(json);
      const prepare = (page) => page.route(`**/v1/receipts/${id}`, (route) => route.fulfill({ json }));
      const page = await openDemo(t, `memory?receipt=${id}`, { prepare });
      await see(page, "Does not verify");
      await see(page, cause);
    });
  }
}
