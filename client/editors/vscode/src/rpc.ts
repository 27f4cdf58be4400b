// JSON-RPC on the daemon's socket, one message a line.

import { connect, type Socket } from "node:net";
import { createInterface } from "node:readline";
import type { Api } from "./api";
import { Refusal } from "./refusal";

type Noun = "job" | "queue" | "watch";

interface Message {
  id?: number;
  result?: unknown;
  error?: { message: string; data?: Refusal["failure"] | string };
  params?: { subscription: number; result?: unknown };
}

const GONE = { kind: "unknown", message: "the daemon has stopped", hint: "try again" } as const;

export class Connection {
  private readonly socket: Socket;
  private readonly calls = new Map<number, (answer: Message) => void>();
  private readonly listeners = new Map<number, (event: never) => void>();
  private sent = 0;

  constructor(endpoint: string, onClose: () => void) {
    this.socket = connect(endpoint);
    createInterface(this.socket)
      .on("line", (line) => this.take(JSON.parse(line) as Message))
      .on("error", () => this.close());
    this.socket.on("close", () => {
      for (const settle of this.calls.values()) {
        settle({ error: { ...GONE, data: GONE } });
      }
      onClose();
    });
  }

  call<M extends keyof Api>(method: M, params: Api[M]["params"]): Promise<Api[M]["result"]> {
    return this.send(method, params);
  }

  /** Returns what ends the subscription. */
  async subscribe<N extends Noun>(
    noun: N,
    params: Api[`${N}.subscribe`]["params"],
    listener: (event: Api[`${N}.subscribe`]["event"]) => void,
  ): Promise<() => void> {
    // The first event may be in the same chunk as the answer, and so come before any `await` returns.
    const id = await this.send<number>(`${noun}.subscribe`, params, (id) => this.listeners.set(id, listener));
    return () => {
      this.listeners.delete(id);
      this.send(`${noun}.unsubscribe`, [id]).catch(() => "it has ended with the connection");
    };
  }

  close(): void {
    this.socket.destroy();
  }

  private send<T>(method: string, params: object, atOnce?: (result: T) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) {
        throw new Refusal(GONE);
      }
      const id = ++this.sent;
      this.calls.set(id, ({ result, error }) => {
        this.calls.delete(id);
        if (error) {
          const { data = error.message } = error;
          return reject(
            new Refusal(typeof data === "string" ? { message: data.replace(/ at line \d+ column \d+$/, "") } : data),
          );
        }
        atOnce?.(result as T);
        resolve(result as T);
      });
      this.socket.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
    });
  }

  private take(message: Message): void {
    if (message.id !== undefined) {
      this.calls.get(message.id)?.(message);
    } else if (message.params?.result) {
      this.listeners.get(message.params.subscription)?.(message.params.result as never);
    }
  }
}
