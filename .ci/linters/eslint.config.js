import js from "@eslint/js";
import globals from "globals";

// A page's scripts are joined into one, and use each other's names. tsc checks that those exist.
const joined = {
  files: ["src/**/*.js"],
  languageOptions: { sourceType: "script" },
  rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
};

export default [js.configs.recommended, { languageOptions: { globals: { ...globals.browser, ...globals.node } } }, joined];
