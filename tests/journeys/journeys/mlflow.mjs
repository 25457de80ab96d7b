// MLflow's own UI over its tracking server: experiments and their runs.

import { post } from "../backend.mjs";
import { click, load, settle, shows } from "../browser.mjs";

const SITE = "http://127.0.0.1:23430";

export const origins = [SITE];

export async function prepare(backend) {
  await start(backend);
  const call = (method, body) => post(`${SITE}/api/2.0/mlflow/${method}`, body);
  const subjects = ["churn", "fraud", "pricing", "search"];
  const names = ["baseline", "forest", "neural"].flatMap((model) => subjects.map((subject) => `${subject}-${model}`));
  const runNames = ["amber", "birch", "cedar", "delta", "ember", "fjord"];
  for (const [number, name] of names.entries()) {
    const { experiment_id } = await call("experiments/create", { name });
    // Only the last two experiments have been run.
    for (const [index, word] of number < names.length - 2 ? [] : runNames.entries()) {
      const start_time = Date.UTC(2026, 0, 1 + number, index);
      const { run } = await call("runs/create", { experiment_id, run_name: `${word}-${number}`, start_time });
      const { run_id } = run.info;
      const metrics = [{ key: "accuracy", value: (60 + ((index * 17 + number) % 37)) / 100, timestamp: start_time }];
      await call("runs/log-batch", { run_id, metrics, params: [{ key: "depth", value: `${2 + (index % 3)}` }] });
      await call("runs/update", { run_id, status: "FINISHED", end_time: start_time + 60_000 * (index + 1) });
    }
  }
}

export async function start(backend) {
  const store = ["--backend-store-uri", "sqlite:///mlflow.db"];
  const address = ["--host", "127.0.0.1", "--port", new URL(SITE).port, "--workers", "1"];
  await backend.start(SITE, ["mlflow", "server", ...store, ...address], {
    MLFLOW_DISABLE_TELEMETRY: "true",
    MLFLOW_MODEL_CATALOG_URI: "",
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false",
  });
}

/** Opens the experiments with no filter or order left from before. */
async function openExperiments(page) {
  if (page.url().startsWith("http")) await page.evaluate(() => localStorage.clear());
  await load(page, `${SITE}/#/experiments`);
  await page.getByRole("button", { name: "Model training" }).click();
}

async function openRuns(page, experiment) {
  await openExperiments(page);
  await search(page, experiment);
  await click(page, "link", experiment);
}

async function openRun(page, name) {
  await click(page, "link", name);
  await page.getByRole("heading", { name }).waitFor();
  await settle(page);
}

async function search(page, text) {
  await page.getByRole("textbox", { name: "Search experiments" }).fill(text);
  await page.keyboard.press("Enter");
  await settle(page);
}

async function searchRuns(page, filter) {
  await page.getByRole("combobox", { name: "metrics.rmse" }).fill(filter);
  await page.keyboard.press("Enter");
  await settle(page);
}

async function showTenAPage(page) {
  await page.getByText("25 / page").click();
  await page.getByText("10 / page").click();
  await settle(page);
}

/** Confirms the dialog that is open, with `text` in its first box. */
async function confirm(page, button, text) {
  const dialog = page.getByRole("dialog");
  if (text) await dialog.getByRole("textbox").first().fill(text);
  await dialog.getByRole("button", { name: button, exact: true }).click();
  await dialog.waitFor({ state: "hidden" });
  await settle(page);
}

function checkbox(page, name) {
  return page.getByRole("row").filter({ hasText: name }).getByRole("checkbox").first();
}

async function createExperiment(page, name) {
  await click(page, "button", "Create");
  await confirm(page, "Create", name);
}

async function renameExperiment(page, name) {
  await click(page, "button", "Open header dropdown menu");
  await click(page, "menuitem", "Edit experiment");
  await confirm(page, "Save", name);
}

async function renameRun(page, name, newName) {
  await checkbox(page, name).check();
  await click(page, "button", "Rename");
  await confirm(page, "Save", newName);
  await checkbox(page, newName).uncheck();
}

async function deleteRuns(page, ...names) {
  for (const name of names) await checkbox(page, name).check();
  await click(page, "button", "Delete");
  await confirm(page, "Delete selected");
}

async function deleteExperiments(page, ...names) {
  for (const name of names) await checkbox(page, name).check();
  await click(page, "button", "Delete");
  await confirm(page, "Delete");
}

export async function visit(page) {
  await openExperiments(page);
  await click(page, "button", "Name");
  await search(page, "pricing");
  await click(page, "link", "pricing-neural");

  await click(page, "link", "Experiments");
  await search(page, "");
  await click(page, "link", "search-neural");
  await searchRuns(page, "metrics.accuracy > 0.8");
  await searchRuns(page, "");
  await renameRun(page, "birch-11", "best so far");
  await deleteRuns(page, "delta-11");
  await openRun(page, "cedar-11");

  await openExperiments(page);
  await createExperiment(page, "ranking-baseline");
  await renameExperiment(page, "ranking-first");
  await openExperiments(page);
  await deleteExperiments(page, "churn-forest");
  await showTenAPage(page);
  await click(page, "button", "Next");
}

const experiments = (page) => () => page.getByRole("table").getByRole("link").allInnerTexts();

const runs = (page) => () => page.getByRole("grid").getByRole("link").allInnerTexts();

export const steps = {
  async "lists the experiments"(page) {
    await openExperiments(page);
    await shows(async () => (await experiments(page)()).length, 13);
  },

  async "searches for another word"(page) {
    await openExperiments(page);
    await search(page, "fraud");
    await shows(experiments(page), ["fraud-neural", "fraud-forest", "fraud-baseline"]);
  },

  async "filters another experiment's runs by their metric"(page) {
    await openRuns(page, "pricing-neural");
    await searchRuns(page, "metrics.accuracy < 0.75");
    await shows(runs(page), ["ember-10", "cedar-10", "amber-10"]);
  },

  async "opens another run"(page) {
    await openRuns(page, "pricing-neural");
    await openRun(page, "birch-10");
    await page.getByRole("row", { name: "accuracy 0.87" }).waitFor();
    await page.getByRole("row", { name: "depth 3" }).waitFor();
  },

  async "renames a run"(page) {
    await openRuns(page, "pricing-neural");
    await renameRun(page, "fjord-10", "candidate");
    await openRuns(page, "pricing-neural");
    await shows(async () => (await runs(page)()).slice(0, 2), ["candidate", "ember-10"]);
  },

  async "deletes two runs at once"(page) {
    await openRuns(page, "search-neural");
    await deleteRuns(page, "amber-11", "ember-11");
    await openRuns(page, "search-neural");
    await shows(runs(page), ["fjord-11", "delta-11", "cedar-11", "birch-11"]);
  },

  async "creates an experiment"(page) {
    await openExperiments(page);
    await createExperiment(page, "fraud-rules");
    await page.getByRole("main").getByRole("link", { name: "fraud-rules" }).waitFor();
    await openExperiments(page);
    await shows(async () => (await experiments(page)()).slice(0, 2), ["fraud-rules", "search-neural"]);
  },

  async "renames an older experiment"(page) {
    await openRuns(page, "churn-baseline");
    await renameExperiment(page, "fraud-archive");
    await openExperiments(page);
    await search(page, "fraud");
    await shows(async () => (await experiments(page)()).slice(0, 3), ["fraud-archive", "fraud-rules", "fraud-neural"]);
  },

  async "deletes two experiments at once"(page) {
    await openExperiments(page);
    await deleteExperiments(page, "fraud-forest", "search-forest");
    await openExperiments(page);
    await search(page, "forest");
    await shows(experiments(page), ["pricing-forest", "churn-forest"]);
  },

  async "sorts by the time of creation, and pages by ten"(page) {
    await openExperiments(page);
    await click(page, "button", "Time created");
    await showTenAPage(page);
    await click(page, "button", "Next");
    await shows(experiments(page), ["search-neural", "fraud-rules"]);
  },
};
