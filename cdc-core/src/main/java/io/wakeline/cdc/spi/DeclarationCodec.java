package io.wakeline.cdc.spi;

import io.wakeline.cdc.Declaration;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;

/**
 * The stored form of a {@link Declaration}.
 *
 * <pre>
 * text database, text type, text collation,
 * list of: text kind, varint id, text name, text body, list of text member
 * u8 not null, text default, list of at most one: text kind, text name, text options
 * </pre>
 */
final class DeclarationCodec {
    private DeclarationCodec() {}

    static void write(Declaration declaration, ByteWriter out) {
        out.writeText(declaration.database());
        out.writeText(declaration.type());
        out.writeText(declaration.collation());
        out.writeAll(declaration.needs(), part -> {
            out.writeText(part.kind().name());
            out.writeVarint(part.id());
            out.writeText(part.name());
            out.writeText(part.body());
            out.writeAll(part.members(), out::writeText);
        });
        out.writeBoolean(declaration.notNull());
        out.writeText(declaration.defaultValue());
        out.writeAll(declaration.counter().stream().toList(), counter -> {
            out.writeText(counter.bond().name());
            out.writeText(counter.name());
            out.writeText(counter.options());
        });
    }

    static Declaration read(ByteReader in) {
        return new Declaration(
                in.readText(),
                in.readText(),
                in.readText(),
                in.readAll(() -> new Declaration.Part(
                        Declaration.Part.Kind.valueOf(in.readText()),
                        in.readVarint(),
                        in.readText(),
                        in.readText(),
                        in.readAll(in::readText))),
                in.readBoolean(),
                in.readText(),
                in
                        .readAll(() -> new Declaration.Counter(
                                Declaration.Counter.Bond.valueOf(in.readText()), in.readText(), in.readText()))
                        .stream()
                        .findFirst());
    }
}
