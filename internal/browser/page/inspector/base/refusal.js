/** A failure that the caller caused and can mend; it reaches the agent under its code. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message @param {string[]} [details] */
  constructor(code, message, details) {
    super(message);
    this.code = code;
    this.details = details;
  }
}
