import { useState } from "react";

function greeting(order) {
  return `Dear ${order.customer.name}`;
}

export function Order({ order }) {
  const [draft, setDraft] = useState("");
  const [isOpen, setOpen] = useState(false);
  return (
    <li>
      Order {order.id} <span className="badge">{order.status}</span>
      <button onClick={() => setDraft(greeting(order))}>Email</button>
      <button onClick={() => setOpen(true)}>Details</button>
      {draft && <p>{draft}</p>}
      {isOpen && <p>Ships to {order.address.city}</p>}
    </li>
  );
}
