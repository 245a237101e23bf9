import assert from "node:assert/strict";
import { it } from "node:test";
import { instance, open, openDemo, openOwn, press, see } from "./browser.js";

const ingest = (...records) =>
  instance.call(instance.key, "/v1/ingest", records.map((record) => JSON.stringify(record)).join("\n"));

export function memoryTests() {
  it("searches, and links a hit to its revision and lines", async (t) => {
    const url = "https://example.com/fleet/blob/0123456789abcdef/pads.md#L4-L9";
    const extra = { source_url: url, source_revision: "0123456789abcdef", source_line_start: 4, source_line_end: 9 };
    await ingest({
      source: "markdown",
      source_id: "pads.md",
      text: "Landing pads are **swept** with `broomctl`.",
      extra,
    });
    const page = await openOwn(t, "memory");
    await page.getByRole("searchbox").fill("how are landing pads swept?");
    await page.keyboard.press("Enter");

    assert.equal(await page.getByRole("link", { name: "pads.md:4–9 @ 01234567" }).getAttribute("href"), url);
    assert.deepEqual(await page.locator(".hit :is(strong, code)").allTextContents(), ["swept", "broomctl"]);
    assert.match(page.url(), /q=how\+are/);
  });

  it("marks a cut snippet, and keeps the keyboard's place when it is opened", async (t) => {
    const text = `${"The quay is long. ".repeat(40)}It ends at the lighthouse.`;
    await ingest({ source: "text", source_id: "quay.txt", text });
    const page = await openOwn(t, "memory?q=quay");
    const hit = page.locator(".hit", { hasText: "quay.txt" });
    await see(hit, /^… The quay.* …$/);
    await hit.getByRole("button", { name: "Read all of it" }).press("Enter");
    await see(hit.locator(":focus"), "lighthouse");
  });

  it("links a hit in the demo's manual to its lines", async (t) => {
    const page = await open(t, `${instance.publicUrl}/#/memory?q=back+up+and+restore`);
    await page.getByRole("link", { name: /^manual\/local\.md/ }).click();
    assert.match(await page.locator(".listing mark").first().textContent(), /^#/);
  });

  it("leaves the demo's generated text unlinked", async (t) => {
    const page = await openDemo(t, "memory?q=charging+the+emptiest+battery");
    const hit = page.locator(".hit", { hasText: "notes/charging-review" });
    await see(hit, "Invented, no source");
    assert.equal(await hit.getByRole("link").count(), 0);
  });

  it("shows hostile Markdown as text", async (t) => {
    const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
    const links =
      "[a](javascript:void) [b](JaVaScRiPt:void) [c](data:text/html,x) [d](//example.com) ![e](https://example.com/e.png)";
    const extra = { source_url: "javascript:void(0)", source_line_start: "<b>" };
    await ingest({
      source: "markdown",
      source_id: "<i>zebra</i>",
      text: `zebra ${markup} ${links} **${markup}**`,
      extra,
    });
    const page = await openOwn(t, "memory?q=zebra");
    const hit = page.locator(".hit");
    await see(hit, markup);
    await see(hit, "<i>zebra</i>");
    assert.equal(await hit.locator("a, img, script, i, b").count(), 0);
    // Should the page ever try to parse text as HTML, the policy refuses.
    const { headers } = await fetch(instance.url);
    assert.match(headers.get("Content-Security-Policy"), /default-src 'none'.*require-trusted-types-for 'script'/);
  });

  it("shows a conflict's sides with their evidence, and resolves it", async (t) => {
    const page = await openDemo(t, "memory/conflicts");
    await see(page.locator(".side-of", { hasText: "flight-planner" }), "open-field trials");
    await see(page.locator(".side-of", { hasText: "safety-monitor" }), "drifted out of corridor");
    await page.getByLabel("Reason").fill("Measured in the corridor itself.");
    await press(page, "Resolve");
    await see(page, "Choose the claim to keep");
    await page.getByLabel(/Keep safety-monitor/).check();
    await press(page, "Resolve");

    await see(page.getByLabel("History"), "Claim restored");
    const { data } = await instance.call(instance.demoKey, "/v1/recall", {
      action: "conflicts",
      include_resolved: true,
    });
    assert.equal(data.conflicts[0].state, "resolved");
    assert.equal(data.conflicts[0].resolution_reason, "Measured in the corridor itself.");
  });

  it("hears of a new conflict, and keeps every digit of its values", async (t) => {
    const page = await openOwn(t, "memory/conflicts");
    await see(page, "Nobody disagrees");
    const serials = ["9007199254740993", "9007199254740992"];
    for (const serial of serials) {
      const claim = '"kind":"fact","text":"Its serial.","subject":"pad","predicate":"serial"';
      await instance.call(
        instance.key,
        "/v1/remember",
        `{"action":"record","idempotency_key":"${serial}",${claim},"value":${serial}}`,
      );
    }
    for (const serial of serials) await see(page, serial);
  });

  it("verifies an episode from the review queue", async (t) => {
    const page = await openDemo(t, "memory/episodes");
    await page.getByLabel("Reason").fill("Both logs agree.");
    await press(page, "Verify as safe");
    await see(page, "Nothing awaits review");
    assert.equal((await instance.call(instance.demoKey, "/v1/episodes/MEM-2207")).standing, "verified-safe");
  });
}
