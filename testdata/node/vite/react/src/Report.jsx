import { useState } from "react";

export function Report() {
  const [total, setTotal] = useState("");

  function recalculate() {
    const end = performance.now() + 700;
    while (performance.now() < end);
    setTotal("Total: 42");
  }

  return (
    <section>
      <button onClick={recalculate}>Recalculate</button>
      <p>{total}</p>
    </section>
  );
}
