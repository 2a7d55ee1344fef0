import { hash, timingSafeEqual } from "node:crypto";

/** Tests an `Authorization` header. It compares digests, so the time taken shows neither the password nor its length. */
export function passwordCheck(password: string): (authorization: string | undefined) => boolean {
  const expected = hash("sha256", password, "buffer");
  return (authorization) => {
    const credentials = Buffer.from(/^Basic +(\S+)$/i.exec(authorization ?? "")?.[1] ?? "", "base64");
    const colon = credentials.indexOf(":");
    return colon !== -1 && timingSafeEqual(hash("sha256", credentials.subarray(colon + 1), "buffer"), expected);
  };
}

/** A browser adds a remembered password to any site's request, so the password alone does not show who is asking. */
export function isSameOrigin(request: { host: string | undefined; header(name: string): string | undefined }): boolean {
  const site = request.header("sec-fetch-site");
  if (site !== undefined) return site === "same-origin";
  // Browsers send no Sec-Fetch-Site over plain HTTP. The scheme is left out, since a proxy may have ended TLS.
  const host = /^https?:\/\/(.+)$/.exec(request.header("origin") ?? "")?.[1];
  return host !== undefined && host.toLowerCase() === request.host?.toLowerCase();
}
