import { UserError } from '../../util/errors.ts';
import { type Project, Server, type ServerLaunch, type Session } from './server.ts';

/** A server's memory grows by about 90 MB with each working directory, and by up to 1 MB with each session. */
const MAX_PROJECTS_PER_SERVER = 6;
const MAX_SESSIONS_PER_SERVER = 300;

/** Gives each session a server. A server that has reached a limit is replaced, and exits after its last session. */
export class ServerPool implements AsyncDisposable {
  readonly #launch: ServerLaunch;
  readonly #sessionCounts = new Map<Server, number>();
  #currentServer: Server | undefined;
  #isClosed = false;

  constructor(launch: ServerLaunch) {
    this.#launch = launch;
  }

  #selectServer({ directory }: Project): Server {
    const servers = [...this.#sessionCounts.keys()].filter(
      ({ hasExited, createdSessionCount }) => !hasExited && createdSessionCount < MAX_SESSIONS_PER_SERVER,
    );
    const server =
      servers.findLast(({ projects }) => projects.has(directory)) ??
      servers.find(({ projects }) => projects.size < MAX_PROJECTS_PER_SERVER);
    if (server) return server;
    this.#currentServer = new Server(this.#launch);
    return this.#currentServer;
  }

  async #releaseServer(releasedServer: Server): Promise<void> {
    if (this.#isClosed) return;
    this.#sessionCounts.set(releasedServer, (this.#sessionCounts.get(releasedServer) ?? 1) - 1);
    for (const [server, sessionCount] of this.#sessionCounts) {
      if (sessionCount > 0 || server === this.#currentServer) continue;
      this.#sessionCounts.delete(server);
      await server[Symbol.asyncDispose]();
    }
  }

  /** Tries again if the connection fails, because the server can have exited since it was selected. */
  async createSession(project: Project): Promise<Session> {
    try {
      return await this.#openSession(project);
    } catch (error) {
      this.#launch.signal.throwIfAborted();
      if (error instanceof UserError) throw error;
      return await this.#openSession(project);
    }
  }

  async #openSession(project: Project): Promise<Session> {
    if (this.#isClosed) throw new Error('The OpenCode connection is closed.');
    const server = this.#selectServer(project);
    this.#sessionCounts.set(server, (this.#sessionCounts.get(server) ?? 0) + 1);
    await using resources = new AsyncDisposableStack();
    resources.defer(() => this.#releaseServer(server));
    const session = resources.use(await server.createSession(project));
    const ownedResources = resources.move();
    return { ...session, [Symbol.asyncDispose]: () => ownedResources.disposeAsync() };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#sessionCounts.keys().map((server) => server[Symbol.asyncDispose]()));
  }
}
