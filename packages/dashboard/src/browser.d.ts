declare module "*?browser" {
  const source: string;
  export default source;
}
