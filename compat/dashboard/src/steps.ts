// What a person does on a page.
import type { Page } from "playwright-core";

export const link = (page: Page, name: string) => page.getByRole("link", { name, exact: true });

export const press = (page: Page, name: string) =>
  page.getByRole("button", { name, exact: true }).click();

// A schedule's name is also in a hidden tooltip, in the hour before its tick.
export const see = (page: Page, text: string | RegExp) =>
  page.locator("main").getByText(text).filter({ visible: true }).first().waitFor();

export const seeNo = (page: Page, text: string | RegExp) =>
  page.locator("main").getByText(text).first().waitFor({ state: "detached" });

export const state = (page: Page, name: string) =>
  page.locator("h1 ~ .badge", { hasText: name }).waitFor();
