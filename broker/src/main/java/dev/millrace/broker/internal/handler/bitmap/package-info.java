/** The commands that treat a string as an array of bits. */
@NullMarked
package dev.millrace.broker.internal.handler.bitmap;

import org.jspecify.annotations.NullMarked;
