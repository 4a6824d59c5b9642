// Package authority makes a certificate authority for one run. Its key is never written anywhere.
package authority

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"sync"
	"time"
)

// Authority signs servers' certificates. It is safe for concurrent use.
type Authority struct {
	root *tls.Certificate

	mu     sync.Mutex
	issued map[string]*tls.Certificate
}

// New makes an authority that is valid for a while from now, with a day to spare either way for clocks that are off.
func New(lasts time.Duration) (*Authority, error) {
	const spare = 24 * time.Hour
	root, err := sign(&x509.Certificate{
		// Clients look an issuer up by name, so it must differ from any other run's.
		Subject:   pkix.Name{CommonName: "Internal CA " + rand.Text()[:8]},
		NotBefore: time.Now().Add(-spare), NotAfter: time.Now().Add(lasts).Add(spare),
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
	}, nil)
	if err != nil {
		return nil, err
	}
	return &Authority{root: root, issued: map[string]*tls.Certificate{}}, nil
}

// PEM gives the certificate that clients are to trust.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Leaf.Raw})
}

// Issue gives a certificate for a host's name or address.
func (a *Authority) Issue(host string) (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if certificate := a.issued[host]; certificate != nil {
		return certificate, nil
	}
	const longestName = 64
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: host[:min(len(host), longestName)]}, NotBefore: a.root.Leaf.NotBefore, NotAfter: a.root.Leaf.NotAfter,
		BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	certificate, err := sign(template, a.root)
	a.issued[host] = certificate
	return certificate, err
}

// sign makes a key and its certificate, which with no issuer signs itself.
func sign(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, fmt.Errorf("make a certificate for %q: %w", template.Subject.CommonName, err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, nil
}
