// What the other workspaces share with core. Users cannot import this entry.

export { toInbox } from "./inbox/create-inbox.ts";
export { internalsOf } from "./inbox/internals.ts";
export { type Visit, visitInbox } from "./inbox/visit.ts";
export { type Body, type Incoming, PROBE_HEADER, type Receiver } from "./receive/receiver.ts";
export { NOT_FOUND, type Reply } from "./receive/replies.ts";
export { toWebResponse, webBody } from "./receive/web.ts";
export type { Database, GroupWrites, Locks, Param, ReadConnection, Transaction } from "./store/database.ts";
export { Engine } from "./store/engine.ts";
export { DISCARDABLE, REPLAYABLE } from "./store/operations/mend.ts";
export { STATES, TASK_STATES } from "./store/rows.ts";
export { type ColumnTypes, SCHEMA_VERSION_SQL, upgradeScript } from "./store/schema.ts";
export { hexByte, searchPattern, searchSql } from "./store/search-pattern.ts";
export { bindOperations, type Store, type StoreSettings } from "./store/store.ts";
export { type Advice, adviceOn, codeOf, StoreUnavailableError } from "./store/store-error.ts";
export { fromStoredText, toStoredText } from "./store/stored-text.ts";
export { check, fields, httpUrl, milliseconds, oneOf, rule, text, wholeNumber } from "./support/check.ts";
export { deferred } from "./support/deferred.ts";
export { printable } from "./support/log.ts";
export { DAY_MS, MINUTE_MS, waitUpTo } from "./support/time.ts";
export { untilSuccess } from "./support/until-success.ts";
