// The status bar: running jobs, the watch, and today's spending.

import { commands, Disposable, StatusBarAlignment, window } from "vscode";
import type { Projects } from "./projects";

export function showStatus(projects: Projects): Disposable {
  const item = window.createStatusBarItem("xchecker", StatusBarAlignment.Left);
  item.name = "xchecker";
  const draw = (): void => {
    const { all } = projects;
    const jobs = all.flatMap(({ jobs }) => jobs);
    const doing = jobs.map(({ spec_id, phase, state }) => `${spec_id}: ${phase ?? state}`);
    const watch = all.find(({ watch }) => watch)?.watch;
    // The ledger is the user's, so the project that has read it last knows most.
    const [spent] = all.flatMap(({ spent }) => spent ?? []).sort((a, b) => b.used.calls - a.used.calls);
    const watched = all.filter(({ watch }) => watch).map(({ folder }) => folder.name);
    const cost =
      spent && `${spent.used.estimated && spent.used.cost_usd ? "about " : ""}$${spent.used.cost_usd.toFixed(2)}`;
    const isStopped = all.some(({ isConnected }) => !isConnected);

    const activity = doing.length > 1 ? `${doing.length} jobs` : doing[0];
    const watching =
      watch &&
      (watch.status?.paused
        ? "watch paused"
        : watched.length < all.length
          ? `watching ${watched.join(", ")}`
          : "watching");
    const icon = activity ? "loading~spin" : isStopped ? "debug-disconnect" : watch ? "eye" : "checklist";
    const parts = [activity ?? (isStopped ? "xchecker is stopped" : watching), cost && `${cost} today`];
    item.text = `$(${icon}) ${parts.filter(Boolean).join(" · ")}`;
    const caps = spent && `${spent.used.calls} of ${spent.daily_calls} calls and ${cost} of $${spent.daily_usd} today`;
    item.tooltip = ["xchecker", ...doing, caps].filter(Boolean).join("\n");
    item.command = isStopped ? "xchecker.connect" : activity ? "xchecker.showOutput" : "xchecker.specs.focus";
    all.length > 0 ? item.show() : item.hide();
    void commands.executeCommand("setContext", "xchecker.watching", watch !== undefined);
  };
  return Disposable.from(item, projects.onDidChange(draw));
}
