import { inspect } from "node:util";
import { createInbox } from "querying-webhooks";
import { postgresStore } from "querying-webhooks/postgres";
import { completedDelivery } from "querying-webhooks/testing";
import { describe, expect } from "vitest";
import { freePort, PASSWORD } from "../support/postgres-server.ts";
import { post } from "../support/stores.ts";
import { newDatabase, postgresUrl, stateOf, test, withParts } from "./kit.ts";

async function newRole(place) {
  await place.query(`CREATE ROLE ${place.schema} LOGIN PASSWORD '${PASSWORD}'`);
  return withParts(postgresUrl, { username: place.schema });
}

async function expectToWork(inbox, id = "task") {
  expect((await post(inbox, completedDelivery({ task: { id } }))).status).toBe(200);
  await expect.poll(stateOf(inbox, id)).toBe("done");
  expect((await inbox.get(id)).payload.task.id).toBe(id);
}

describe.skipIf(!postgresUrl)("setting up Postgres", () => {
  test("keeps everything in a schema of its own", async ({ place, open, newClient }) => {
    const connectionString = await newDatabase(place);
    await expectToWork(open({ connectionString }, { onCompleted() {} }));

    const { rows } = await (await newClient(connectionString)).query(
      `SELECT DISTINCT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
       WHERE nspname !~ '^(pg_|information_schema)'`,
    );
    expect(rows).toEqual([{ nspname: "querying_webhooks" }]);
  });

  test.for(["Mixed Case-é", `a"b'c;--`, "what?$1$&\\", "qwh_meta", "select", "a.b", "x".repeat(63)])(
    "takes the schema name %s as it is",
    async (schema, { store, place, open }) => {
      await expectToWork(open({ ...store, schema }, { onCompleted() {} }));

      expect(await place.query("SELECT FROM pg_namespace WHERE nspname = $1", [schema])).toHaveLength(1);
    },
  );

  test.for(["public", "PUBLIC", "", "a\0b", "é".repeat(32), 7])("refuses the schema name %j", (schema) => {
    expect(() => postgresStore({ connectionString: postgresUrl, schema })).toThrow(/options\.schema must be/);
  });

  test("hosts that race to migrate all get the same secret", async ({ store, open }) => {
    const hosts = Array.from({ length: 8 }, () => open(store, { secret: undefined, background: false }));

    const urls = await Promise.all(hosts.map((host) => host.url("https://example.com")));

    expect(new Set(urls).size).toBe(1);
  });

  test("a role that owns only a ready-made schema needs nothing more", async ({ place, store, open }) => {
    const connectionString = await newRole(place);
    const inbox = open({ ...store, connectionString }, { onCompleted() {} });
    await expect(inbox.ready()).rejects.toThrow(/permission denied for database.*Grant it CREATE/);

    await place.query(`CREATE SCHEMA ${place.schema} AUTHORIZATION ${place.schema}`);

    await expectToWork(inbox);
  });

  test("a role with only the rights to read and write can use an inbox that another has made", async ({
    place,
    store,
    open,
  }) => {
    await open(store).ready();
    const inbox = open({ ...store, connectionString: await newRole(place) }, { onCompleted() {} });
    await expect(inbox.ready()).rejects.toThrow(/permission denied for schema/);

    await place.query(
      `GRANT USAGE ON SCHEMA $; GRANT USAGE ON ALL SEQUENCES IN SCHEMA $;
       GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA $`.replaceAll(
        "$",
        `${place.schema} TO ${place.schema}`,
      ),
    );

    await expectToWork(inbox);
  });

  test("a role's own defaults change nothing", async ({ place, store, open }) => {
    const connectionString = await newRole(place);
    await place.query(`CREATE SCHEMA ${place.schema} AUTHORIZATION ${place.schema}`);
    const defaults = ["bytea_output = escape", "default_transaction_isolation = serializable", "search_path = ''"];
    for (const setting of defaults) await place.query(`ALTER ROLE ${place.schema} SET ${setting}`);

    await expectToWork(open({ ...store, connectionString }, { onCompleted() {} }), "tâche");
  });

  test("refuses a schema from a newer release, and leaves it untouched", async ({ place, store, open }) => {
    await open(store, { background: false }).ready();
    await place.query(`UPDATE ${place.schema}.qwh_meta SET value = '99' WHERE name = 'schemaVersion'`);
    const inbox = open(store);

    await expect(inbox.ready()).rejects.toThrow(/schema version 99, from a newer release.*Upgrade/);
    expect((await post(inbox, completedDelivery())).status).toBe(503);
    expect(await place.query(`SELECT FROM ${place.schema}.qwh_deliveries`)).toEqual([]);
  });

  test("refuses a database whose encoding cannot hold every payload", async ({ place, open }) => {
    const connectionString = await newDatabase(place, "ENCODING 'LATIN1' TEMPLATE template0");

    await expect(open({ connectionString }).ready()).rejects.toThrow(/encoding is LATIN1.*UTF8/);
  });

  test.for([
    [
      "password",
      async () => ({ password: `not-${PASSWORD}` }),
      /authentication failed.*Check the user and the password/,
    ],
    ["database", async () => ({ pathname: "nowhere" }), /"nowhere" does not exist.*Check the database's name/],
    ["port", async () => ({ port: await freePort() }), /ECONNREFUSED.*Check that the server is up/],
  ])("a wrong %s gives an error that names the cause and not the password", async ([, wrong, cause], { open }) => {
    const inbox = open({ connectionString: withParts(postgresUrl, await wrong()) });

    const error = await inbox.ready().catch((error) => error);
    const reply = await post(inbox, completedDelivery());

    expect(error.message).toMatch(cause);
    expect(inbox.logged[0].message).toMatch(cause);
    expect(reply.status).toBe(503);
    expect(inspect([error, inbox.logged, await reply.text()], { depth: null })).not.toContain(PASSWORD);
  });
});

describe("postgresStore's options", () => {
  test.for([
    undefined,
    "",
    "mysql://user:hunter2@127.0.0.1/db",
    "host=127.0.0.1 password=hunter2",
    "postgres://user:hunter2/x@127.0.0.1/db",
    "postgres://user:x@hunter2/x@127.0.0.1/db",
    "postgres://user:x@hunter2#x@127.0.0.1/db",
    "postgres://user:x@hunter2?x@127.0.0.1/db",
  ])("the connection string %j is refused, and not repeated", async (connectionString) => {
    const inbox = createInbox({ database: postgresStore({ connectionString }), background: false });

    const error = await inbox.ready().catch((error) => error);

    expect(error.message).toMatch(/connectionString must be a URL such as/);
    expect(inspect(error)).not.toContain("hunter2");
  });

  test("a connection string and a pool together are refused", ({ newPool }) => {
    expect(() => postgresStore({ connectionString: "postgres://127.0.0.1/db", pool: newPool() })).toThrow(/not both/);
  });
});
