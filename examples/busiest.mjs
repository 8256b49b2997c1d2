// A buyer in JavaScript that goes to the shop with the most deals: trustmarket score examples/busiest.mjs
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify(message));
const deals = new Map();
let listed = [];

send({ protocol: 1, role: "buyer", methods: ["choose"] });
for await (const line of createInterface({ input: process.stdin })) {
  const call = JSON.parse(line);
  for (const change of call.changes ?? []) deals.set(change.id, change.deals);
  listed = call.listed ?? listed;
  if (call.call === "choose") {
    const busiest = listed.reduce((best, id) => (deals.get(id) > deals.get(best) ? id : best));
    send({ value: busiest, reason: "the most deals" });
  } else {
    send({});
  }
}
