/** Puts an engine together from its settings, its journal and every command family. */
@NullMarked
package dev.millrace.broker.internal.assembly;

import org.jspecify.annotations.NullMarked;
