package io.wakeline.cdc.postgres;

import io.wakeline.cdc.WakelineException;
import io.wakeline.cdc.bytes.ByteReader;
import io.wakeline.cdc.bytes.ByteWriter;
import io.wakeline.cdc.support.storage.SpillFile;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import javax.crypto.Cipher;
import javax.crypto.KeyGenerator;
import javax.crypto.SecretKey;
import javax.crypto.spec.IvParameterSpec;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one transaction, spilled to a temporary file in blocks, each prefixed by its length. No mask or
 * column list has been applied to them yet, so they are encrypted, with a key that never leaves this object.
 */
final class HeldMessages implements AutoCloseable {
    private static final int PIECE = 16 << 10;

    private final SpillFile file;
    private final Cipher encryption;
    private final Cipher decryption;
    private ByteReader block = new ByteReader(new byte[0]);
    private long size;

    HeldMessages(Path folder) {
        this.file = new SpillFile(folder);
        try {
            SecretKey key = KeyGenerator.getInstance("AES").generateKey();
            this.encryption = cipher(Cipher.ENCRYPT_MODE, key);
            this.decryption = cipher(Cipher.DECRYPT_MODE, key);
        } catch (GeneralSecurityException failure) {
            throw cannotEncrypt(failure);
        }
    }

    /** Appends a message to a block: its type, and what is left of its body. */
    static void append(int type, ByteReader body, ByteWriter block) {
        int length = body.remaining();
        block.writeVarint(1L + length);
        block.write(type);
        block.write(body.array(), body.skip(length), length);
    }

    /** The number of bytes on disk. */
    long size() {
        return size;
    }

    /** Writes a block of messages to the file, and clears the block. */
    void add(ByteWriter messages) {
        size += messages.size();
        apply(encryption, messages.array(), messages.size());
        file.add(messages);
    }

    /** The first message that has not been taken yet, or null. */
    @Nullable
    ByteReader take() {
        if (block.remaining() == 0) {
            ByteReader next = file.take();
            if (next == null) {
                return null;
            }
            apply(decryption, next.array(), next.remaining());
            block = next;
        }
        int length = block.readSize();
        return new ByteReader(block.array(), block.skip(length), length);
    }

    @Override
    public void close() {
        file.close();
    }

    /** The key serves one file only, so the counter may start at zero. */
    private static Cipher cipher(int mode, SecretKey key) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/CTR/NoPadding");
        cipher.init(mode, key, new IvParameterSpec(new byte[cipher.getBlockSize()]));
        return cipher;
    }

    /** Works in pieces, because the cipher copies its input when it works in place. */
    private static void apply(Cipher cipher, byte[] bytes, int length) {
        try {
            for (int at = 0; at < length; at += PIECE) {
                cipher.update(bytes, at, Math.min(PIECE, length - at), bytes, at);
            }
        } catch (GeneralSecurityException failure) {
            throw cannotEncrypt(failure);
        }
    }

    private static WakelineException cannotEncrypt(GeneralSecurityException cause) {
        return new WakelineException("Cannot encrypt a temporary file: " + cause.getMessage(), cause);
    }
}
