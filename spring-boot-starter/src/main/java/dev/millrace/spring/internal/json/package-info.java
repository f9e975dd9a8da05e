/** Makes the client's mapper from the application's Jackson 2 or Jackson 3 modules. */
@NullMarked
package dev.millrace.spring.internal.json;

import org.jspecify.annotations.NullMarked;
