/** The libraries that turn Lua values into bytes and back: cjson, cmsgpack and struct. */
@NullMarked
package dev.millrace.broker.internal.lua.codec;

import org.jspecify.annotations.NullMarked;
