import { DataGrid } from "@mui/x-data-grid";
import { Table } from "antd";
import { createRoot } from "react-dom/client";

const rows = Array.from({ length: 230 }, (_, id) => ({ id, key: id, name: `Customer ${id}`, total: id % 7 }));
const grouped = [
  { title: "Name", dataIndex: "name", width: 200 },
  { title: "Money", children: [{ title: "Total", dataIndex: "total", width: 200 }] },
];

const grids = {
  mui: (
    <div style={{ height: 500 }}>
      <DataGrid rows={rows} columns={[{ field: "name", headerName: "Name" }, { field: "total" }]} />
    </div>
  ),
  paged: <Table dataSource={rows} columns={grouped} pagination={{ pageSize: 50 }} scroll={{ y: 300 }} />,
  virtual: <Table dataSource={rows} columns={grouped} pagination={false} virtual scroll={{ x: 400, y: 400 }} />,
};

createRoot(document.getElementById("app")).render(grids[location.search.slice(1)]);
