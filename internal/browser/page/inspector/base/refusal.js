/** An error that the caller caused and can correct. The agent receives it with its error code. */
export class Refusal extends Error {
  /** @param {string} code @param {string} message @param {string[]} [details] */
  constructor(code, message, details) {
    super(message);
    this.code = code;
    this.details = details;
  }
}
