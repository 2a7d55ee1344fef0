/** The database is out of reach, as opposed to a statement being at fault. The same work may succeed later. */
export class StoreUnavailableError extends Error {
  override name = "StoreUnavailableError";
}
