/** The argument parsers and reply shapes that the handlers of several types share. */
@NullMarked
package dev.millrace.broker.internal.handler.common;

import org.jspecify.annotations.NullMarked;
