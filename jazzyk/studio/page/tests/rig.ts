// The real binary in an empty folder, and Chromium on its page.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { type Browser, type Locator, type Page, chromium } from "playwright-core";

const ROOT = resolve("../../..");
const JAZZYK = resolve(ROOT, process.env.JAZZYK_BUILT ?? "target/release", "jazzyk");
/** A folder for a picture of each view, light and dark. */
const PICTURES = process.env.PICTURES;
const LAPTOP = { width: 1366, height: 768 };
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
];

let browser: Promise<Browser> | undefined;
after(async () => (await browser)?.close());

function launch(): Promise<Browser> {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? candidates.find(existsSync),
    args: QUIET,
  });
}

export class Rig {
  readonly folder = mkdtempSync(join(tmpdir(), "studio-"));
  private server: ChildProcess | undefined;

  constructor(readonly page: Page) {}

  copyExample(name: string): void {
    cpSync(join(ROOT, "agents", name), this.folder, { recursive: true });
  }

  write(file: string, text: string): void {
    writeFileSync(join(this.folder, file), text);
  }

  read(file: string): string {
    return readFileSync(join(this.folder, file), "utf8");
  }

  /** Gives its standard output. */
  run(...words: string[]): string {
    return execFileSync(JAZZYK, words, { cwd: this.folder, encoding: "utf8", stdio: "pipe" });
  }

  async start(...words: string[]): Promise<void> {
    const server = spawn(JAZZYK, ["studio", "--seed=1", ...words], { cwd: this.folder, stdio: "pipe" });
    this.server = server;
    for await (const url of createInterface(server.stdout)) {
      await this.page.goto(url);
      return;
    }
    assert.fail(`the studio did not start: ${String(server.stderr.read())}`);
  }

  /** With no chance to tidy up. */
  async kill(): Promise<void> {
    if (this.server?.kill("SIGKILL")) await once(this.server, "exit");
  }

  button(name: string, within: Page | Locator = this.page): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  /** Clicks an item of each menu that opens. */
  async choose(...items: string[]): Promise<void> {
    for (const name of items) await this.page.getByRole("menuitem", { name, exact: true }).click();
  }

  async tab(name: string): Promise<void> {
    await this.page.getByRole("tab", { name }).click();
  }

  async setSpeed(name: string): Promise<void> {
    await this.button("Speed").click();
    await this.choose(name);
  }

  async sees(text: string | RegExp, within: Page | Locator = this.page): Promise<void> {
    await within.getByText(text).first().waitFor();
  }

  line(text: string): Locator {
    return this.page.locator(".cm-line", { hasText: text });
  }

  async picture(name: string): Promise<void> {
    if (!PICTURES) return;
    for (const colorScheme of ["dark", "light"] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.page.waitForTimeout(400);
      await this.page.screenshot({ path: join(PICTURES, `${name}-${colorScheme}.png`) });
    }
  }
}

/** It also fails on any error in the page's console, such as a breach of its content policy. */
export function story(name: string, steps: (rig: Rig, page: Page) => Promise<void>): void {
  void test(name, async () => {
    const page = await (await (browser ??= launch())).newPage({ viewport: LAPTOP });
    const [rig, errors] = [new Rig(page), [] as string[]];
    page.setDefaultTimeout(Number(process.env.PATIENCE ?? 60_000));
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("console", (message) => {
      if (message.type() === "error" && !message.text().includes("net::ERR_")) errors.push(message.text());
    });
    try {
      await steps(rig, page);
    } catch (error) {
      await rig.picture(`failed-${name.replace(/\W+/g, "-")}`);
      throw error;
    } finally {
      await page.close();
      await rig.kill();
      rmSync(rig.folder, { recursive: true });
      assert.deepEqual(errors, []);
    }
  });
}
