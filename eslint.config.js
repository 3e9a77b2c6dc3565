import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    files: ["**/*.js", "**/*.jsx"],
    languageOptions: { globals: globals.browser, parserOptions: { ecmaFeatures: { jsx: true } } },
    rules: { eqeqeq: "error", "prefer-const": "error" },
  },
  { files: ["testdata/node/*.js"], languageOptions: { globals: globals.node } },
];
