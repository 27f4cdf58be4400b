// One folder's daemon, and the latest that it has said of its specs and jobs.

import { type Disposable, RelativePattern, Uri, type WorkspaceFolder, workspace } from "vscode";
import type { Api, Caller, Event, Gauge, JobInfo, RunReport, RunRequest, SpecProgress, WatchStatus } from "./api";
import { startDaemon } from "./program";
import { Refusal, report, requireTrustedWorkspace } from "./refusal";
import { Connection } from "./rpc";

export interface Observer {
  changed(): void;
  heard(project: Project, specId: string, event: Event): void;
}

export class Project implements Disposable {
  specs: SpecProgress[] = [];
  /** Those that have yet to end, whoever has started them. */
  jobs: JobInfo[] = [];
  spent?: Gauge;
  /** The watch that this window has switched on. */
  watch?: { status?: WatchStatus; end(): void };
  stateDir: Uri;
  /** Why the last attempt to connect failed. */
  problem?: string;

  private connection?: Promise<Connection>;
  private readonly followed = new Set<number>();
  private readonly endpointFile: Disposable;

  constructor(
    readonly folder: WorkspaceFolder,
    private readonly observer: Observer,
  ) {
    this.stateDir = Uri.joinPath(folder.uri, ".xchecker");
    // A daemon that was stopped stays so, until someone starts it or mends the config.
    const file = workspace.createFileSystemWatcher(
      new RelativePattern(folder, ".xchecker/{run/endpoint.json,config.toml}"),
    );
    const reconnect = (): void => void this.daemon().catch(report);
    file.onDidCreate(reconnect);
    file.onDidChange(reconnect);
    this.endpointFile = file;
  }

  get isConnected(): boolean {
    return this.connection !== undefined;
  }

  /** Never `attended`: the project's own commands run only once the user has trusted them. */
  private get caller(): Caller {
    return { cwd: this.folder.uri.fsPath, env: process.env as Record<string, string> };
  }

  daemon(): Promise<Connection> {
    this.connection ??= this.connect().catch((error: unknown) => {
      this.connection = undefined;
      this.problem = error instanceof Error ? error.message : undefined;
      this.observer.changed();
      throw error;
    });
    return this.connection;
  }

  async call<M extends keyof Api>(method: M, params: Api[M]["params"]): Promise<Api[M]["result"]> {
    return (await this.daemon()).call(method, { ...params, caller: this.caller });
  }

  /** Resolves when the job has succeeded. */
  async run(request: RunRequest): Promise<RunReport> {
    requireTrustedWorkspace();
    await workspace.saveAll();
    const { job_id } = await this.call("job.submit", { request });
    const daemon = await this.daemon();
    // A subscriber from past the end is sent the last event alone.
    const outcome = await new Promise<RunReport>((resolve, reject) => {
      const onEvent = (event: Event): void => void (event.type === "finished" && resolve(event));
      daemon.subscribe("job", { job_id, from: Number.MAX_SAFE_INTEGER }, onEvent).catch(reject);
    });
    if (outcome.failure) {
      throw new Refusal(outcome.failure);
    }
    return outcome;
  }

  async startWatch(): Promise<void> {
    requireTrustedWorkspace();
    const watch: NonNullable<Project["watch"]> = { end: () => {} };
    watch.end = await (await this.daemon()).subscribe("watch", { caller: this.caller }, (status) => {
      if (status.paused && !watch.status?.paused) {
        void report(new Refusal({ ...status.paused, message: `the watch is paused: ${status.paused.message}` }));
      }
      watch.status = status;
      this.watch = status.ended ? undefined : watch;
      this.observer.changed();
    });
  }

  stopWatch(): void {
    this.watch?.end();
    this.watch = undefined;
    this.observer.changed();
  }

  file(specId: string, within: string): Uri {
    return Uri.joinPath(this.stateDir, "specs", specId, within);
  }

  dispose(): void {
    this.endpointFile.dispose();
    void this.connection?.then((connection) => connection.close());
  }

  private async connect(): Promise<Connection> {
    const { endpoint, state_dir } = await startDaemon(this.folder.uri.fsPath);
    this.stateDir = Uri.file(state_dir);
    this.problem = undefined;
    const daemon = new Connection(endpoint ?? "", () => {
      const lost = [...this.jobs.map(({ spec_id }) => `the job of ${spec_id}`), ...(this.watch ? ["the watch"] : [])];
      if (lost.length > 0) {
        void report(new Refusal({ message: `the daemon has stopped, and with it ${lost.join(" and ")}` }));
      }
      [this.connection, this.watch, this.jobs] = [undefined, undefined, []];
      this.followed.clear();
      this.observer.changed();
    });
    try {
      await this.followSpecs(daemon);
      await daemon.subscribe("queue", {}, ({ jobs }) => void this.takeJobs(daemon, jobs).catch(report));
    } catch (error) {
      daemon.close();
      throw error;
    }
    return daemon;
  }

  /** A watch that runs nothing tells of each change to a spec. `xc watch --stop` ends it too. */
  private async followSpecs(daemon: Connection): Promise<void> {
    await daemon.subscribe("watch", { request: { mark_only: true }, caller: this.caller }, (status) => {
      this.specs = status.specs;
      this.observer.changed();
      if (status.ended) {
        this.followSpecs(daemon).catch(() => daemon.close());
      }
    });
  }

  private async takeJobs(daemon: Connection, jobs: JobInfo[]): Promise<void> {
    this.jobs = jobs.filter(({ state }) => state === "queued" || state === "running");
    this.observer.changed();
    for (const { job_id, spec_id } of this.jobs.filter(({ job_id }) => !this.followed.has(job_id))) {
      this.followed.add(job_id);
      void daemon.subscribe("job", { job_id }, (event) => this.takeEvent(spec_id, event)).catch(report);
    }
    this.spent = (await daemon.call("budget.status", { days: 1, caller: this.caller })).today;
    this.observer.changed();
  }

  private takeEvent(specId: string, event: Event): void {
    const job = this.jobs.find(({ job_id }) => job_id === event.job_id);
    if (job && event.type === "phase_started") {
      job.phase = event.phase;
      this.observer.changed();
    }
    this.observer.heard(this, specId, event);
  }
}
