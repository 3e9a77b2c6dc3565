<script setup>
import { ref } from "vue";

const props = defineProps({ order: Object });
const draft = ref("");

function email() {
  draft.value = `Dear ${props.order.customer.name}`;
}
</script>

<template>
  <li>
    Order {{ order.id }} <span class="badge">{{ order.status }}</span>
    <button @click="email">Email</button>
    <p v-if="draft">{{ draft }}</p>
  </li>
</template>

<style scoped>
.badge {
  color: green;
}
</style>
