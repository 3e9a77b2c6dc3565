<script setup>
import OrderRow from "./OrderRow.vue";

const orders = [
  { id: 1, status: "Paid", customer: { name: "Ada" } },
  { id: 2, status: "Open", customer: null },
];
</script>

<template>
  <main>
    <h1>Orders</h1>
    <ul>
      <OrderRow v-for="order in orders" :key="order.id" :order="order" />
    </ul>
  </main>
</template>
