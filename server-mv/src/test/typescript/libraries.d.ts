// The globals of the two WebJars. The browser test checks the calls to them.
declare const cytoscape: any;
declare const uPlot: any;
