import { createRoot } from "react-dom/client";
import { App } from "./App.jsx";
import "./badge.css";
import "./layout.css";

createRoot(document.getElementById("root")).render(<App />);
