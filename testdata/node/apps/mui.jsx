import * as M from "@mui/material";
import { DataGrid } from "@mui/x-data-grid";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { DatePicker, LocalizationProvider } from "@mui/x-date-pickers";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const towns = ["Berlin", "Bern", "Bonn", "Porto"];
const orders = Array.from({ length: 100 }, (_, at) => ({ id: at + 1, customer: `Customer ${at + 1}`, total: at * 3 }));

function Balance() {
  const [text, setText] = useState("");
  useEffect(() => {
    fetch("/api?ms=400").then(() => setText("Balance is 42"));
  }, []);
  return <p>{text}</p>;
}

function App() {
  const [form, setForm] = useState({
    name: "",
    plan: "",
    tags: [],
    town: null,
    day: null,
    news: false,
    dark: false,
    size: "s",
    volume: 20,
  });
  const [shown, setShown] = useState("");
  const set = (key, value) => setForm((before) => ({ ...before, [key]: value }));
  const columns = [
    { field: "customer", headerName: "Customer", width: 200 },
    { field: "total", headerName: "Total" },
    {
      field: "id",
      headerName: "Action",
      renderCell: ({ id }) => <M.Button onClick={() => window.hit(id)}>Refund</M.Button>,
    },
  ];
  const items = (labels) =>
    labels.map((label) => (
      <M.MenuItem key={label} value={label}>
        {label}
      </M.MenuItem>
    ));
  return (
    <M.Stack spacing={2}>
      <M.TextField label="Name" required value={form.name} onChange={(event) => set("name", event.target.value)} />
      <M.TextField select label="Plan" value={form.plan} onChange={(event) => set("plan", event.target.value)}>
        {items(["Free", "Pro", "Pro Plus"])}
      </M.TextField>
      <M.TextField
        select
        label="Tags"
        value={form.tags}
        slotProps={{ select: { multiple: true } }}
        onChange={(event) => set("tags", event.target.value)}
      >
        {items(["Red", "Green", "Blue"])}
      </M.TextField>
      <M.Autocomplete
        options={towns}
        onChange={(_, town) => set("town", town)}
        renderInput={(given) => <M.TextField {...given} label="Town" />}
      />
      <LocalizationProvider dateAdapter={AdapterDayjs}>
        <DatePicker label="Day" onChange={(day) => set("day", day?.format("YYYY-MM-DD"))} />
      </LocalizationProvider>
      <M.FormControlLabel label="News" control={<M.Checkbox onChange={(_, on) => set("news", on)} />} />
      <M.FormControlLabel label="Dark" control={<M.Switch onChange={(_, on) => set("dark", on)} />} />
      <M.RadioGroup row aria-label="Size" value={form.size} onChange={(_, size) => set("size", size)}>
        <M.FormControlLabel value="s" label="Small" control={<M.Radio />} />
        <M.FormControlLabel value="l" label="Large" control={<M.Radio />} />
      </M.RadioGroup>
      <M.Slider aria-label="Volume" value={form.volume} onChange={(_, volume) => set("volume", volume)} />
      <M.Tabs value={shown === "balance" ? 1 : 0} onChange={(_, at) => setShown(at ? "balance" : "")}>
        <M.Tab label="Overview" />
        <M.Tab label="Balance" />
      </M.Tabs>
      {shown === "balance" && <Balance />}
      <M.Button onClick={() => setShown("dialog")}>Save</M.Button>
      <M.Dialog open={shown === "dialog"}>
        <M.DialogTitle>Save the profile?</M.DialogTitle>
        <M.DialogActions>
          <M.Button onClick={() => window.hit(form).then(() => setShown(""))}>Save</M.Button>
        </M.DialogActions>
      </M.Dialog>
      <div style={{ height: 400 }}>
        <DataGrid rows={orders} columns={columns} checkboxSelection disableRowSelectionOnClick />
      </div>
    </M.Stack>
  );
}

createRoot(document.getElementById("app")).render(<App />);
