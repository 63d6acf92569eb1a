// The download button saves the notebook, where a browser would show its JSON.
{
  const button = document.querySelector("a.btn-download-source-button");
  button.download = button.pathname.split("/").pop();

  // A page on disk can neither save nor read another file, but it can run a script.
  if (location.protocol === "file:") {
    button.addEventListener("click", (event) => {
      event.preventDefault();
      const script = document.createElement("script");
      script.src = `${button.href}.js`;
      document.head.append(script);
    });
    window.saveNotebook = (text) => {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
      link.download = button.download;
      link.click();
    };
  }
}
