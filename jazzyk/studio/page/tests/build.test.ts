// A new user builds agents from sentences.

import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";
import { type Rig, story } from "./rig";

function layer(page: Page, number: number): Locator {
  return page.getByRole("listitem", { name: `Layer ${number}` });
}

async function addLayer(rig: Rig, count: number, ...choices: string[]): Promise<void> {
  await rig.button("Add a layer").click();
  await rig.choose(...choices);
  await layer(rig.page, count).waitFor();
}

async function save(rig: Rig): Promise<void> {
  await rig.button("Save").click();
  await rig.button("Saved").waitFor();
}

function sentences(text: string): string[] {
  return text.split("\n").filter((line) => line && !line.startsWith("#"));
}

/** The timeline finds a step in which the layer acted, and there it is lit. */
async function seeInCharge(rig: Rig, number: number): Promise<void> {
  const card = layer(rig.page, number);
  await card.getByTitle("Why?").click();
  await rig.sees(`Layer ${number}`, rig.page.getByRole("region", { name: "Inspector" }));
  await rig.page.getByLabel("Timeline").dragTo(rig.page.getByLabel("Step back"));
  await rig.sees("Step 0 of");
  await rig.button("Later").click();
  await rig.sees("In charge", card);
}

async function runFor(rig: Rig, steps: number): Promise<void> {
  await rig.setSpeed("1,000 steps a second");
  await rig.page.waitForFunction((steps) => {
    const { min = 0, max = 0 } = document.querySelector<HTMLInputElement>(".timeline input") ?? {};
    return Number(max) - Number(min) > steps;
  }, steps);
  await rig.button("Pause").click();
}

story("the organism is built with the mouse, behaves, and runs on the command line", async (rig, page) => {
  await rig.start();
  await rig.button("Build the organism").waitFor();
  await rig.picture("home");
  await rig.button("Build the organism").click();
  await rig.sees("Give your agent something to do");
  await rig.picture("blank");

  await addLayer(rig, 1, "Always", "wander");
  await rig.sees("In charge", layer(page, 1));
  await addLayer(rig, 2, "I see thing", "food", "eat thing", "food");
  await rig.button("Add a layer").click();
  await rig.choose("I see thing", "predator");
  await rig.picture("menu");
  await rig.choose("flee from thing", "predator");
  await layer(page, 3).waitFor();

  await rig.button("Start again").click();
  await runFor(rig, 1500);
  for (const number of [3, 2, 1]) await seeInCharge(rig, number);
  await rig.sees("I see a predator is true");
  await rig.picture("organism");

  await save(rig);
  const text = rig.read("organism/organism.layers");
  assert.match(text, /^# The highest layer/);
  assert.match(
    sentences(text).join("\n"),
    /^If I see a predator, then flee from .*predator\.\nIf I see .*food, then eat .*food\.\nAlways wander\.$/,
  );
  assert.match(
    rig.run("organism/organism.scenario", "--seed=1", "--set=body.summary=-"),
    /^organism,taken,[1-9]/m,
  );
});

story("a market guard gets a route from the map, and layers are dragged and undone", async (rig, page) => {
  await rig.start();
  await rig.button("Build the guard").click();
  await rig.button("Add a layer").click();
  await rig.choose("Always", "patrol places");
  const map = page.getByRole("img", { name: "Map" });
  const { width = 0, height = 0 } = (await map.boundingBox()) ?? {};
  // The town is 48 by 32, and fills the canvas but for a margin.
  const scale = Math.min((width - 24) / 48, (height - 24) / 32);
  for (const [x, y] of [
    [2, 16],
    [24, 19.6],
    [36, 15],
  ] as const) {
    await map.click({ position: { x: width / 2 + (x - 24) * scale, y: height / 2 - (y - 16) * scale } });
  }
  await rig.picture("route");
  await rig.button("Done").click();
  await rig.sees(/west\sgate → well → \(3[56]/);

  await addLayer(rig, 2, "thing is within number", "thief", "10", "chase thing", "thief");
  await rig.button("Add an action", layer(page, 1)).click();
  await rig.choose("and", "say text", "“Stop!”");
  await rig.button("Add a trigger", layer(page, 1)).click();
  await rig.choose("or", "I am hurt");
  await rig.sees("I am hurt", layer(page, 1));
  await addLayer(rig, 3, "I hear a call for help", "run to place", "square");

  await rig.button("Move layer 1").hover();
  await page.mouse.down();
  const second = await layer(page, 2).boundingBox();
  await page.mouse.move(40, (second?.y ?? 0) + (second?.height ?? 0) * 0.7, { steps: 4 });
  await page.mouse.up();
  await rig.sees("chase", layer(page, 1));
  await rig.button("Delete layer 1").click();
  await layer(page, 3).waitFor({ state: "detached" });
  await rig.button("Undo").click();
  await rig.sees("chase", layer(page, 1));
  await layer(page, 2).getByRole("switch").click();
  await layer(page, 2).getByRole("switch", { checked: false }).waitFor();
  await rig.button("Undo").click();
  await layer(page, 2).getByRole("switch", { checked: true }).waitFor();
  await rig.button("Redo").click();
  await layer(page, 2).getByRole("switch", { checked: false }).click();
  await layer(page, 2).getByRole("switch", { checked: true }).waitFor();

  await rig.button("Start again").click();
  await runFor(rig, 900);
  for (const number of [3, 1]) await seeInCharge(rig, number);
  await rig.picture("market");
  await save(rig);
  assert.equal(sentences(rig.read("market/guard.layers")).length, 3);
  assert.match(rig.run("market/market.scenario", "--seed=1"), /guard.*Stop!/);
});

story("no edit is lost to a reload, a restart or a change on disk", async (rig, page) => {
  rig.copyExample("organism");
  const text =
    "# Mine.\r\n\r\n# Run!\r\nIf I see a predator, flee from the predator.\r\nIf I see food, eat the food. # yum\r\n";
  rig.write("organism.layers", text);
  await rig.start("organism.layers");
  await rig.button("Move layer 1").press("ArrowDown");
  await rig.sees("eat", layer(page, 1));
  await page.reload();
  await rig.sees("eat", layer(page, 1));

  await rig.kill();
  await rig.sees("The studio has stopped");
  await rig.picture("stopped");
  assert.equal(rig.read("organism.layers"), text);
  await rig.start();
  await rig.sees("Unsaved", rig.button("organism.layers"));
  await rig.picture("files");
  await rig.button("organism.layers").click();
  await rig.sees("eat", layer(page, 1));

  rig.write("organism.layers", "Always wander.\n");
  await rig.sees("has changed on disk since");
  await rig.button("Save").click();
  await rig.sees("so it was not saved");
  await rig.picture("conflict");
  assert.equal(rig.read("organism.layers"), "Always wander.\n");
  await rig.button("Overwrite it").click();
  await rig.button("Saved").waitFor();
  assert.equal(
    rig.read("organism.layers"),
    "# Mine.\r\n\r\nIf I see food, eat the food. # yum\r\n# Run!\r\nIf I see a predator, flee from the predator.\r\n",
  );

  rig.write("organism.layers", "Always stand still.\n");
  await rig.sees("stand still", layer(page, 1));
  await rig.sees("In charge", layer(page, 1));
});

story("each part of a sentence has its menu, which the keyboard works too", async (rig, page) => {
  rig.copyExample("market");
  rig.write("guard.layers", "If I am hurt, then wander.\nAlways stand still.\n");
  await rig.start("guard.layers");
  const card = layer(page, 1);
  const change = async (word: string, outcome: string, ...choices: string[]) => {
    await rig.button(word, card).click();
    await rig.choose(...choices);
    await rig.button(outcome, card).waitFor();
  };
  await change("I am hurt", "not", "Make it “not”");
  await change("If", "As soon as", "As soon as");
  await change("wander", "until", "Only until", "I am at place", "well");
  await change("Add an action", "guard", "then", "guard place", "alley");
  await change("guard", "for", "Only for a time", "5 seconds");

  await rig.button("5 seconds", card).press("Enter");
  await page.getByPlaceholder("Type seconds").fill("7.5");
  await rig.picture("blank-menu");
  await page.getByRole("menuitem", { name: "7.5 seconds" }).waitFor();
  await page.keyboard.press("Enter");
  await rig.button("7.5 seconds", card).waitFor();
  await rig.button("the alley", card).click();
  await rig.choose("Pick on the map");
  await page.getByRole("img", { name: "Map" }).click({ position: { x: 460, y: 140 } });
  await card.getByRole("button", { name: /^\(\d/ }).waitFor();
  await card.getByRole("switch").click();
  await card.getByRole("switch", { checked: false }).waitFor();
  await rig.picture("sentence");

  await rig.tab("guard.layers");
  await rig.sees(
    /until I am at the well, then guard \([\d., ]+\) for 7\.5 seconds, without overriding\./,
    page.locator(".cm-line"),
  );
  await rig.picture("layers-text");
});
