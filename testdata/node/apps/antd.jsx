import { Button, Checkbox, DatePicker, Form, Input, InputNumber, Modal, Radio, Select, Switch, Table } from "antd";
import { useState } from "react";
import { createRoot } from "react-dom/client";

const optionsOf = (labels) => labels.map((label) => ({ label, value: label }));
const items = Array.from({ length: 60 }, (_, at) => `Item ${at + 1}`);
const people = ["Ada", "Bob", "Cleo"].map((name) => ({ key: name, name }));

function App() {
  const [doomed, setDoomed] = useState("");
  const columns = [
    { title: "Name", dataIndex: "name", sorter: (a, b) => b.name.localeCompare(a.name) },
    { title: "Action", render: ({ name }) => <a onClick={() => setDoomed(name)}>Remove</a> },
  ];
  return (
    <>
      <Form onFinish={(values) => window.hit({ ...values, day: values.day.format("YYYY-MM-DD") })}>
        <Form.Item label="Title" name="subject" rules={[{ required: true, message: "Give a title" }]}>
          <Input />
        </Form.Item>
        <Form.Item label="Count" name="count">
          <InputNumber />
        </Form.Item>
        <Form.Item label="Plan" name="plan">
          <Select placeholder="Pick one" options={optionsOf(["Free", "Pro", "Pro Plus"])} />
        </Form.Item>
        <Form.Item label="Item" name="item">
          <Select options={optionsOf(items)} />
        </Form.Item>
        <Form.Item label="Searched" name="searched">
          <Select showSearch options={optionsOf(items)} />
        </Form.Item>
        <Form.Item label="Tags" name="tags">
          <Select mode="multiple" options={optionsOf(["Red", "Green", "Blue"])} />
        </Form.Item>
        <Form.Item label="Day" name="day">
          <DatePicker />
        </Form.Item>
        <Form.Item label="Dark" name="dark">
          <Switch />
        </Form.Item>
        <Form.Item name="news" valuePropName="checked">
          <Checkbox>News</Checkbox>
        </Form.Item>
        <Form.Item label="Size" name="size">
          <Radio.Group optionType="button" options={["Small", "Large"]} />
        </Form.Item>
        <Button htmlType="submit">Send</Button>
      </Form>
      <Table dataSource={people} columns={columns} />
      <Modal title="Remove them?" open={Boolean(doomed)} onOk={() => window.hit(doomed).then(() => setDoomed(""))} />
    </>
  );
}

createRoot(document.getElementById("app")).render(<App />);
