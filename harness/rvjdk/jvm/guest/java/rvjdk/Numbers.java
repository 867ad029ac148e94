package rvjdk;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyFactory;
import java.security.spec.RSAPrivateCrtKeySpec;
import java.security.spec.RSAPublicKeySpec;
import java.util.ArrayList;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.KeyAgreement;
import javax.crypto.spec.DHPrivateKeySpec;
import javax.crypto.spec.DHPublicKeySpec;

/** BigInteger, and the algorithms that are built on it. A case's input is numbers, each after its length in bytes. */
final class Numbers {
    private Numbers() {}

    static byte[] run(Case test) throws GeneralSecurityException {
        BigInteger[] given = read(test.input);
        BigInteger result = switch (test.algorithm) {
            case "multiply" -> given[0].multiply(given[1]);
            case "square" -> given[0].pow(2);
            case "modPow" -> given[0].modPow(given[1], given[2]);
            case "shiftLeft" -> given[0].shiftLeft(given[1].intValue());
            case "shiftRight" -> given[0].shiftRight(given[1].intValue());
            case "RSA encryption" -> encrypted(given[0], new RSAPublicKeySpec(given[1], given[2]));
            case "RSA decryption" -> decrypted(given[0], new RSAPrivateCrtKeySpec(
                    given[1], given[2], given[3], given[4], given[5], given[6], given[7], given[8]));
            case "DH" -> agreed(given[0], given[1], given[2], given[3]);
            default -> throw new LinkageError("no algorithm " + test.algorithm);
        };
        return result.toByteArray();
    }

    private static BigInteger[] read(byte[] input) {
        List<BigInteger> numbers = new ArrayList<>();
        for (ByteBuffer in = ByteBuffer.wrap(input); in.hasRemaining(); ) {
            byte[] number = new byte[in.getInt()];
            in.get(number);
            numbers.add(new BigInteger(number));
        }
        return numbers.toArray(new BigInteger[0]);
    }

    private static BigInteger encrypted(BigInteger message, RSAPublicKeySpec key) throws GeneralSecurityException {
        return rsa(Cipher.ENCRYPT_MODE, KeyFactory.getInstance("RSA").generatePublic(key), message);
    }

    private static BigInteger decrypted(BigInteger message, RSAPrivateCrtKeySpec key) throws GeneralSecurityException {
        return rsa(Cipher.DECRYPT_MODE, KeyFactory.getInstance("RSA").generatePrivate(key), message);
    }

    private static BigInteger rsa(int direction, Key key, BigInteger message) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("RSA/ECB/NoPadding", "SunJCE");
        cipher.init(direction, key);
        byte[] signed = message.toByteArray();
        int start = signed[0] == 0 ? 1 : 0;
        return new BigInteger(1, cipher.doFinal(signed, start, signed.length - start));
    }

    private static BigInteger agreed(BigInteger own, BigInteger other, BigInteger p, BigInteger g)
            throws GeneralSecurityException {
        KeyFactory keys = KeyFactory.getInstance("DH", "SunJCE");
        KeyAgreement agreement = KeyAgreement.getInstance("DH", "SunJCE");
        agreement.init(keys.generatePrivate(new DHPrivateKeySpec(own, p, g)));
        agreement.doPhase(keys.generatePublic(new DHPublicKeySpec(other, p, g)), true);
        return new BigInteger(1, agreement.generateSecret());
    }
}
