import { Order } from "./Order.jsx";
import { Report } from "./Report.jsx";

const orders = [
  { id: 1, status: "Paid", customer: { name: "Ada" } },
  { id: 2, status: "Open", customer: null },
];

export function App() {
  return (
    <main>
      <header className="toolbar">
        <h1>Orders</h1>
        <button className="menu">Export</button>
      </header>
      <aside className="promo">Spring sale</aside>
      <p className="banner">Free shipping this week</p>
      <input id="filter" />
      <ul className="orders">
        {orders.map((order) => (
          <Order key={order.id} order={order} />
        ))}
      </ul>
      <Report />
    </main>
  );
}
