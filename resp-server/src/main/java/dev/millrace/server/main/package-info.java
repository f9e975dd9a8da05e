/** The standalone server's process. */
@NullMarked
package dev.millrace.server.main;

import org.jspecify.annotations.NullMarked;
