import ElementPlus, { ElMessage } from "element-plus";
import "element-plus/dist/index.css";
import { createApp } from "vue/dist/vue.esm-bundler.js";

const optionsOf = (labels) => labels.map((label) => ({ label, value: label }));

createApp({
  template: `
    <el-form label-width="100px">
      <el-form-item label="Name"><el-input v-model="form.name" /></el-form-item>
      <el-form-item label="Count"><el-input-number v-model="form.count" /></el-form-item>
      <el-form-item label="Plan"><el-select v-model="form.plan" :options="plans" /></el-form-item>
      <el-form-item label="Tags"><el-select v-model="form.tags" multiple :options="colours" /></el-form-item>
      <el-form-item label="Item"><el-select-v2 v-model="form.item" filterable :options="items" /></el-form-item>
      <el-form-item label="Day"><el-date-picker v-model="form.day" value-format="YYYY-MM-DD" /></el-form-item>
      <el-form-item label="Dark"><el-switch v-model="form.dark" /></el-form-item>
      <el-form-item><el-checkbox v-model="form.news">News</el-checkbox></el-form-item>
      <el-form-item label="Size"><el-radio-group v-model="form.size">
        <el-radio value="s">Small</el-radio><el-radio value="l">Large</el-radio>
      </el-radio-group></el-form-item>
      <el-form-item label="Volume"><el-slider v-model="form.volume" :step="10" /></el-form-item>
      <el-button @click="asking = true">Save</el-button>
    </el-form>
    <el-table :data="people">
      <el-table-column prop="name" label="Person" />
      <el-table-column label="Action" v-slot="{ row }"><el-button
        @click="report(row.name)">Greet</el-button></el-table-column>
    </el-table>
    <el-dialog v-model="asking" title="Save the profile?"><el-button @click="save">Confirm</el-button></el-dialog>`,
  data: () => ({
    form: { name: "", count: 1, plan: "", tags: [], item: "", day: "", dark: false, news: false, size: "s", volume: 0 },
    plans: optionsOf(["Free", "Pro", "Pro Plus"]),
    colours: optionsOf(["Red", "Green", "Blue"]),
    items: optionsOf(Array.from({ length: 1000 }, (_, at) => `Item ${at + 1}`)),
    people: [{ name: "Ada" }, { name: "Bob" }],
    asking: false,
  }),
  methods: {
    report: (value) => window.hit(value),
    async save() {
      await window.hit(this.form);
      this.asking = false;
      ElMessage.success("Profile saved");
    },
  },
})
  .use(ElementPlus)
  .mount("#app");
