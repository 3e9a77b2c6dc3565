/** A failure that the caller caused and can mend; it reaches the agent under its code. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}
