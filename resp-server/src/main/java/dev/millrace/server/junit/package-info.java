/**
 * The test kit: {@link dev.millrace.server.junit.MillraceServer}, and {@link
 * dev.millrace.server.junit.MillraceTest}, which gives one to a JUnit test.
 */
@NullMarked
package dev.millrace.server.junit;

import org.jspecify.annotations.NullMarked;
