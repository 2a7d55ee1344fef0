export const SECRET = "qwh_only-for-the-benchmark-on-loopback";
export const MOUNT_PATH = "/hooks";
export const DASHBOARD_PATH = "/admin";
export const WEBHOOK_PATH = `${MOUNT_PATH}/${SECRET}`;
