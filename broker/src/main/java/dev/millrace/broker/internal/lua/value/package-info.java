/** Lua's data: strings, tables, numbers, errors, and the account of the memory that they take. */
@NullMarked
package dev.millrace.broker.internal.lua.value;

import org.jspecify.annotations.NullMarked;
