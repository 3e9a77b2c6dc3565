import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { DesktopDatePicker } from "@mui/x-date-pickers/DesktopDatePicker";
import { LocalizationProvider } from "@mui/x-date-pickers/LocalizationProvider";
import DatePicker from "antd/es/date-picker";
import dayjs from "dayjs";
import { ElDatePicker } from "element-plus/es/components/date-picker/index.mjs";
import "element-plus/dist/index.css";
import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import { createRoot } from "react-dom/client";
import { createApp, h, ref } from "vue";

const START = "2026-03-15";

function report(date) {
  window.hit(dayjs(date).format("YYYY-MM-DD"));
}

function addRow(html = "") {
  const row = Object.assign(document.createElement("div"), { innerHTML: html });
  return document.getElementById("app").appendChild(row);
}

function addFlatpickr(label, settings) {
  const input = addRow(`<label>${label} <input></label>`).querySelector("input");
  flatpickr(input, { defaultDate: new Date(2026, 2, 15), onChange: ([date]) => report(date), ...settings });
}

addFlatpickr("Born", { altInput: true, altFormat: "F j, Y", weekNumbers: true });
addFlatpickr("Trip", { dateFormat: "d/m/Y", showMonths: 2, disable: [(date) => date.getDay() === 0] });

createRoot(addRow()).render(
  <LocalizationProvider dateAdapter={AdapterDayjs}>
    <p>
      <DatePicker aria-label="Ant" inputReadOnly defaultValue={dayjs(START)} onChange={report} />
    </p>
    <DesktopDatePicker
      label="Material"
      defaultValue={dayjs(START)}
      slotProps={{ field: { readOnly: true } }}
      onAccept={report}
    />
  </LocalizationProvider>,
);

const day = ref(START);
const settings = { ariaLabel: "Element", editable: false, onChange: report };
createApp(() =>
  h(ElDatePicker, { ...settings, modelValue: day.value, "onUpdate:modelValue": (to) => (day.value = to) }),
).mount(addRow());
