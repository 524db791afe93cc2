import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Hono } from 'hono';
import { type DemoData, seedData } from './data.ts';
import { libraryApp } from './library.ts';
import { membersApp } from './members.ts';

export interface Demo {
  /** The REST API's base URL. Its spec is at `/openapi.json`. */
  readonly libraryUrl: string;
  /** The GraphQL endpoint, which ends in `/graphql`. */
  readonly membersUrl: string;
  /** What the two APIs serve, with any writes applied. */
  readonly data: DemoData;
  close(): Promise<void>;
}

interface Address {
  readonly host?: string;
  readonly libraryPort?: number;
  readonly membersPort?: number;
}

/** Starts both demo APIs, by default on loopback and on free ports. */
export async function startDemo({ host = '127.0.0.1', libraryPort, membersPort }: Address = {}): Promise<Demo> {
  const data = seedData();
  const library = await listen(libraryApp(data), host, libraryPort);
  const members = await listen(membersApp(data), host, membersPort).catch(async (error) => {
    await stop(library);
    throw error;
  });
  return {
    libraryUrl: origin(library),
    membersUrl: `${origin(members)}/graphql`,
    data,
    async close() {
      await Promise.all([stop(library), stop(members)]);
    },
  };
}

export async function listen(app: Hono, host: string, port = 0): Promise<Server> {
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  await once(server.listen(port, host), 'listening');
  return server;
}

export function origin(server: Server): string {
  const { address, family, port } = server.address() as AddressInfo;
  return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
}

export async function stop(server: Server): Promise<void> {
  const closed = once(server.close(), 'close');
  server.closeAllConnections();
  await closed;
}
