// A user watches agents, teams and recordings.

import assert from "node:assert/strict";
import { story } from "./rig";

const GRID = `declare module map as grid
notify map on initialize [{ box(0, 0, 14, 8, free) }]
notify map on initialize [{ line(7, 0, 7, 8, wall) }]
update map [{ cell(7, 4, door) }]
`;

story("a recording shows why the courier fled", async (rig, page) => {
  rig.copyExample("courier");
  rig.run("courier.jz", "--seed=1", "--record=run.jzr");
  await rig.start();
  await rig.button("run.jzr").waitFor();
  await rig.picture("home-with-files");
  await rig.button("run.jzr").click();
  await rig.sees(/Step 0 of \d/);
  const [reasons, rule] = [page.getByRole("region", { name: "Reasons" }), rig.line("then RUN_AWAY")];
  await page.locator(".cm-scroller").hover();
  await page.mouse.wheel(0, 1250);
  await rig.button("Step").click();
  await rule.click();
  await rig.sees("had no answer", reasons);
  await rig.picture("why-not");

  await rig.button("Later").click();
  await rig.sees("Ran", reasons);
  await rig.sees("when |=goals [{ task(safety) }]", reasons);
  await rule.and(page.locator(".has-run")).waitFor();
  await page.getByRole("switch", { name: "Only changes" }).click();
  await page.locator(".added", { hasText: /^escape/ }).waitFor();
  await rig.picture("why");

  await rig.tab("Ask");
  await page
    .getByLabel("Query", { exact: true })
    .fill("|=beliefs [{ danger, near(Who, Distance), Distance <= 3 }]");
  await rig.button("Ask").click();
  await page.getByRole("cell", { name: "guard" }).waitFor();
  await rig.picture("ask");
  await rig.button("Step back").click();
  await rig.sees(/^No$/, page.getByRole("region", { name: "Answers" }));
});

story("text is edited with errors in place, and what it prints stays text", async (rig, page) => {
  const markup = "<img src=x onerror=alert(1)>";
  rig.write(
    "agent.jz",
    `declare module m as rhai\nnotify m on initialize [{ let n = 0; let seen = "${markup}"; }]\n\nwhen query m [{ Seen = seen; N = n }] then {\n    print io [{ $Seen }],\n    update m [{ n = N + 1 }]\n}\n`,
  );
  await rig.start("agent.jz");
  await rig.sees(markup, page.getByRole("log"));
  await rig.sees(markup, page.locator(".binding"));
  assert.equal(await page.locator("img[src=x]").count(), 0);

  await rig.line("update m").click();
  await page.keyboard.press("End");
  await page.keyboard.type(", prnt io [{ edited }]");
  await page.locator(".cm-lintRange-error", { hasText: "prnt" }).hover();
  await rig.sees("The program from before this edit runs on");
  await rig.picture("error");
  for (let count = 0; count < "nt io [{ edited }]".length; count++) await page.keyboard.press("ArrowLeft");
  await page.keyboard.type("i");
  await rig.tab("Output");
  await rig.sees(/^edited$/, page.getByRole("log"));

  await page.locator(".cm-gutterElement", { hasText: /^5$/ }).click();
  await rig.sees("At a breakpoint");
  await rig.tab("Breakpoints");
  await rig.picture("breakpoint");
  await page.keyboard.press("Control+s");
  await rig.button("Saved").waitFor();
  assert.match(rig.run("agent.jz", "--steps=1"), /\nedited\n$/);
});

story("a hierarchy is drawn with its active behaviours", async (rig, page) => {
  rig.copyExample("aibo");
  await rig.start("aibo.hlbl", "--library=dog.jz", "-DPOSES=level left left floor");
  await rig.sees("The agent exited");
  await page.getByLabel("Timeline").press("Home");
  await rig.button("Step").click();
  await rig.sees("Held_Level", page.locator("[aria-current=true]"));
  for (const step of [2, 3]) {
    await rig.button("Step").click();
    await rig.sees(`Step ${step} of`);
  }
  await rig.sees("Leaning_Left", page.locator("[aria-current=true]"));
  assert.equal(await page.locator(".node.active").count(), 2);
  await rig.line("action light_left_lamp").click();
  await rig.picture("hierarchy");
});

story("a team of state machines is drawn, and another agent is followed", async (rig, page) => {
  rig.copyExample("spiral-ant");
  await rig.start("config.xml");
  await page.locator(".node[aria-current=true]").waitFor();
  assert.equal(await page.locator(".node").count(), 6);
  await rig.button("Follow an agent").click();
  const other = (await page.getByRole("menuitem").nth(2).getAttribute("aria-label")) ?? "";
  await rig.choose(other);
  await rig.sees(other, rig.button("Follow an agent"));
  await rig.button("Pause").click();
  await rig.sees("Paused");
  const state = (await page.locator(".node[aria-current=true] text").first().textContent()) ?? "";
  await rig.sees(`in the state "${state}"`);
  await rig.picture("machine");
});

story("a team of a thousand is paused, followed and edited", async (rig, page) => {
  rig.copyExample("market");
  rig.write("market.scenario", rig.read("market.scenario").replace("count = 40", "count = 1000"));
  await rig.start("shopper.layers");
  await rig.sees("of 1,002");
  await rig.sees(/Step \d\d/);
  await rig.button("Pause").click();
  await rig.sees("Paused");
  await rig.picture("crowd");
  await rig.button("Follow an agent").click();
  await rig.choose("thief");
  await rig.sees("alley", page.getByRole("listitem", { name: "Layer 1" }));
  await rig.button("Delete layer 1").click();
  await rig.tab("Output");
  await rig.sees("takes over in 1 of 1 agents", page.getByRole("log"));
});

story("a file that does not start is mended in place, and its module's map is drawn", async (rig, page) => {
  rig.write("agent.jz", "when true then prnt io [{ hi }]\n");
  await rig.start("agent.jz");
  await rig.sees("Not started");
  await rig.picture("not-started");
  await rig.line("prnt").click();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(GRID);
  await page.getByRole("img", { name: "Map" }).waitFor();
  await rig.sees("door", page.locator(".legend"));
  await rig.picture("grid");
});
