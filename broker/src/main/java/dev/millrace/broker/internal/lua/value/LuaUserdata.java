package dev.millrace.broker.internal.lua.value;

/** The only userdata that a script can meet. */
public enum LuaUserdata {
  /** {@code cjson.null}. */
  NULL
}
