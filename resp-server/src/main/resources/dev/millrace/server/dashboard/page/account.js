// Who is signed in, and the form that changes it.
import { authorization, basic, signInWith, signOut } from "./credentials.js";
import { h, update } from "./dom.js";
import { button, card, form, heading, input, quiet } from "./parts.js";
import { send } from "./requests.js";

/** The header's part that names the user. It outlasts the views. */
export const account = h("div", { class: "row account" });

/** Stands for a figure that the user may not read. */
export const notPermitted = () => quiet("not permitted");

/**
 * @param {string} user
 * @param {boolean} isSignedIn false for the default user, while that needs no password
 */
export function showUser(user, isSignedIn) {
  update(
    account,
    h("span", { title: user }, quiet("User "), user),
    button(isSignedIn ? "Change user" : "Sign in", () => askToSignIn()),
    isSignedIn && button("Sign out", signOut),
  );
}

/**
 * Has the form take the view's place. The address stays, so the view returns afterwards.
 * @param {string} [reason] why the broker has refused the present user
 */
export function askToSignIn(reason) {
  dispatchEvent(new CustomEvent("signin", { detail: reason }));
}

/** @param {string | null} reason null if the user has asked for the form */
export function signInForm(reason) {
  const problem = h("div", { class: "stack" });
  /** @param {Record<string, string>} values */
  const submit = async ({ user = "", password = "" }) => {
    const credentials = basic(user, password);
    try {
      await send("status", {}, credentials);
      signInWith(credentials);
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      update(problem, h("p", { class: "problem", role: "alert" }, message));
    }
  };
  const fields = form(
    "Sign in",
    submit,
    input("User name", { name: "user", placeholder: "default", autocomplete: "username" }),
    input("Password", { name: "password", type: "password", autocomplete: "current-password" }),
  );
  if (reason) {
    update(account, authorization()?.startsWith("Basic") && button("Sign out", signOut));
  } else {
    fields.append(button("Cancel", () => dispatchEvent(new Event("userchange"))));
  }
  return [heading("Sign in"), card(null, reason && h("p", {}, reason), fields, problem)];
}
