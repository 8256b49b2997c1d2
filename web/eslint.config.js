import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(js.configs.recommended, typescript.configs.strict, {
  // The type checker knows the browser's names.
  rules: { "no-undef": "off", eqeqeq: "error", "prefer-const": "error" },
});
