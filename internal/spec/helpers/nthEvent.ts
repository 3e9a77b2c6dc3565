/** Returns a predicate that holds for the nth event, from 1. */
function nthEvent(nth: number) {
  return () => --nth === 0;
}
