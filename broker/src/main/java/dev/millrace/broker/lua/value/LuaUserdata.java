package dev.millrace.broker.lua.value;

/** The only userdata that a script can meet. */
public enum LuaUserdata {
  /** {@code cjson.null}. */
  NULL
}
